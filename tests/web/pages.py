"""Finding one's way around the page."""

from playwright.sync_api import expect

SECTIONS = ["Overview", "Diagnosis", "Why It Happened", "Cost", "Evidence", "Benchmarks", "Trust & Privacy"]


def visit(page, server, query="run_id=run_001"):
    page.goto(f"{server.origin}/?{query}")


def go_to(page, section):
    link = page.get_by_role("navigation", name="Sections").get_by_role("link", name=section)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def rows(page):
    return region(page, "Events").get_by_role("listitem")


def figure(page, label):
    return page.locator(".stats > div").filter(has=page.get_by_text(label, exact=True)).locator(".value")
