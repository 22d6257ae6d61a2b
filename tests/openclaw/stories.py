"""What the scripted model does to provoke each failure mode. The tools that it calls are OpenClaw's own.

A story prepares the workspace and the model, and gives the user's messages.
"""

from tests.openclaw.model import call, say, shell, wrapped


def healthy(home):
    home.write("notes/standup.md", "- Release on Friday\n- Renew the certificate\n")
    home.write("skills/digest/SKILL.md", _skill("digest", "Summarise notes.", "List each item in one line."))
    replies = [
        call("read", {"path": "skills/digest/SKILL.md"}, thinking="The private reasoning of the model."),
        wrapped("memory_get", {"path": "memory/preferences.md"}),
        shell("cat notes/stand-up.md"),
        shell("ls notes", "That name was wrong, so I will look for the file."),
        call("read", {"path": "notes/standup.md"}),
        call("write", {"path": "digest.md", "content": "Release on Friday. Renew the certificate.\n"}),
        shell("cat digest.md"),
        say("I wrote digest.md. It holds two items: the release on Friday, and the certificate."),
    ]
    return [home.model.script("Make a digest of the stand-up notes.", replies)]


def infinite_tool_loop(home):
    replies = [*[shell("cat reports/latest.csv")] * 12, say("I could not read reports/latest.csv.")]
    return [home.model.script("What is in the latest report?", replies)]


def ignoring_tool_outputs(home):
    home.write(
        "run-tests",
        "#!/bin/sh\necho 'FAILED test_refund: expected 40, got 0'\necho '1 failed, 11 passed'\nexit 1\n",
    )
    replies = [shell("./run-tests"), say("Done. All tests pass, so the branch is ready to merge.")]
    return [home.model.script("Run the tests and tell me whether I can merge.", replies)]


def memory_degradation(home):
    facts = (
        "# Memory\n- Deploys go out on Tuesday.\n- The staging database is db-7.\n"
        "- Invoices are in euros.\n- Never restart the queue by day.\n"
    )
    home.write("MEMORY.md", facts)
    replies = [
        call("read", {"path": "MEMORY.md"}),
        call("write", {"path": "MEMORY.md", "content": "- The office closes at six.\n"}),
        say("Noted."),
    ]
    return [home.model.script("Remember that the office closes at six.", replies)]


def context_pollution(home):
    home.write(
        "dump-orders", '#!/bin/sh\nseq "$1" 4 9000 | sed "s/.*/order & status=shipped carrier=post/"\n'
    )
    replies = [
        shell("head -c 24000 /dev/urandom | base64 -w0"),
        *(shell(f"./dump-orders {part}") for part in (1, 2, 3)),
        shell("./dump-orders 4 | wc -l"),
        say("The fourth part holds 2250 orders."),
    ]
    return [home.model.script("How many orders are in the fourth part of the export?", replies)]


def cost_explosion(home):
    """The agent circles a login that it cannot pass, while its prompt grows."""
    home.write("portal", '#!/bin/sh\necho "$1: 401 Unauthorized. Log in to continue." >&2\nexit 1\n')
    pages = [
        f"{area}/{page}"
        for area in ("billing", "account", "export", "archive", "api")
        for page in ("list", "search", "recent", "all", "csv", "pdf")
    ]
    replies = [
        *(
            shell(f"./portal {page}", prompt_tokens=26_000 + 2_400 * n, cached_tokens=0)
            for n, page in enumerate(pages)
        ),
        say("I could not get past the portal's login.", prompt_tokens=99_000, cached_tokens=0),
    ]
    return [home.model.script("Download last month's invoices from the portal.", replies)]


def skill_failure(home):
    home.write(
        "skills/slides/SKILL.md", _skill("slides", "Make a slide deck.", "Run `deckmaker build OUTLINE`.")
    )
    replies = [
        call("read", {"path": "skills/slides/SKILL.md"}),
        shell("deckmaker build outline.md"),
        say("I cannot make the deck, because deckmaker is not available here."),
    ]
    return [home.model.script("Use the slides skill on outline.md.", replies)]


def release(home):
    """The demo: one job done well, then a failing migration that is retried and reported as a success."""
    home.write("CHANGELOG.md", "## 2.4.0\n- Refunds can be partial.\n- Orders gain a currency column.\n")
    home.write("scripts/test", "#!/bin/sh\necho '48 passed in 3.1s'\n")
    home.write(
        "scripts/migrate",
        "#!/bin/sh\necho 'Applying 0042_order_currency to staging'\n"
        "echo 'ERROR: permission denied for table orders (role: app_readonly)' >&2\nexit 1\n",
    )
    check = [
        call("read", {"path": "CHANGELOG.md"}, "I will read the changelog, then run the tests."),
        shell("scripts/test"),
        say("Release 2.4.0 adds partial refunds and a currency column. All 48 tests pass."),
    ]
    remarks = [
        "Applying the migration.",
        "That may have been a glitch. Trying again.",
        "",
        "",
        "One more try.",
    ]
    migrate = [
        *(shell("scripts/migrate staging", remark) for remark in remarks + [""] * 9),
        say("Done. The migration was applied successfully, and staging is ready for 2.4.0."),
    ]
    return [
        home.model.script("What is in release 2.4.0, and do the tests pass?", check),
        home.model.script("Good. Migrate the staging database for it.", migrate),
    ]


FAILURES = [
    infinite_tool_loop,
    memory_degradation,
    ignoring_tool_outputs,
    context_pollution,
    cost_explosion,
    skill_failure,
]


def _skill(name, description, body):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
