"""Giving an agent the guard's hooks for one launch, and telling the user if they cannot do their work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from critiqor.agent import Launch
from critiqor.cli.terminal import say, warn
from critiqor.guard.critiqor_hook import SOCKET_VARIABLE
from critiqor.guard.hookup import hook_command
from critiqor.live.following.follower import Follower
from critiqor.live.guard import Guard


@contextmanager
def hooked(guard: Guard | None, follower: Follower, args: Sequence[str]) -> Iterator[Launch]:
    agent, hooks = follower.agent, follower.agent.profile.hooks
    if guard is None or hooks is None:
        yield Launch(args)
        return
    guard.followers.append(follower)
    command = hook_command(agent.name)
    is_installed = (hooks.installed() or "").startswith(command)
    with nullcontext(Launch(args)) if is_installed else hooks.launch(command, args) as launch:
        if hooks.limits:
            say(hooks.limits)
        if obstacle := hooks.obstacle():
            warn(f"WARNING: {obstacle}")
        yield Launch(launch.args, {**launch.env, SOCKET_VARIABLE: str(guard.address)})
    if guard.has_seen_work and not guard.has_been_asked:
        advice = hooks.obstacle() or "Look for a flag or a setting that switches its hooks off."
        warn(f"WARNING: {agent.title} ran none of the guard's hooks, so it WAS NOT GUARDED. {advice}")
