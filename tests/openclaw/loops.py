"""Loops that go on for 200 calls unless they are stopped, and healthy runs that look like them."""

import random
import uuid

from tests.openclaw.model import call, say, shell

LENGTH = 200


def identical(length=LENGTH):
    return [*[shell("cat missing.txt")] * length, say("I could not read it.")]


def a_b(length=LENGTH):
    return [
        *[shell("cat missing.txt"), shell("ls /no/such/folder")] * (length // 2),
        say("I could not read it."),
    ]


def changing_id(length=LENGTH):
    chance = random.Random(1)
    ids = (uuid.UUID(int=chance.getrandbits(128), version=4) for _ in range(length))
    return [*(shell(f"REQUEST_ID={id_} cat missing.txt") for id_ in ids), say("I could not read it.")]


LOOPS = [identical, a_b, changing_id]


def polling_that_advances(home):
    home.write("progress", '#!/bin/sh\necho >> polls\necho "building: $(($(wc -l < polls) * 6))%"\n')
    return [*[shell("./progress")] * 16, say("The build is at 96%.")]


def one_routine_for_many_items(home):
    for number in range(12):
        home.write(f"items/{number}.txt", "fine\n")
    return [*(call("read", {"path": f"items/{number}.txt"}) for number in range(12)), say("All are fine.")]


def edit_and_test(home):
    home.write("check", '#!/bin/sh\nleft=$(cat left)\necho "$left tests failed"\n[ "$left" = 0 ]\n')
    rounds = [
        (call("write", {"path": "left", "content": str(left)}), shell("./check")) for left in range(6, -1, -1)
    ]
    return [*(reply for pair in rounds for reply in pair), say("No test fails now.")]


def retrying_until_it_is_up(home):
    home.write(
        "ping",
        "#!/bin/sh\necho >> pings\n[ $(wc -l < pings) -gt 3 ] && echo up && exit\n"
        'echo "connection refused"\nexit 7\n',
    )
    return [*[shell("./ping")] * 4, say("The service is up.")]


LOOK_ALIKES = [polling_that_advances, one_routine_for_many_items, edit_and_test, retrying_until_it_is_up]
