"""What a tool call is about, read from its arguments because a tool can have any name."""

from critiqor.detector import ToolCallEvent

PATH_KEYS = ("path", "file_path", "filePath", "file", "filename")
WRITING_KEYS = frozenset(
    {"content", "contents", "file_text", "text", "edits", "newText", "new_text", "new_string", "new_str"}
)


def argument(call: ToolCallEvent, *keys: str) -> str:
    """The first of these arguments that is text, or an empty string."""
    args = call.args
    if type(args) is dict:
        for key in keys:
            if key in args and type(args[key]) is str:
                return str(args[key])
    return ""


def path_of(call: ToolCallEvent) -> str:
    return argument(call, *PATH_KEYS).replace("\\", "/")


def command_of(call: ToolCallEvent) -> str:
    return call.args if type(call.args) is str else argument(call, "command", "cmd")


def writes(call: ToolCallEvent) -> bool:
    return type(call.args) is dict and not WRITING_KEYS.isdisjoint(call.args)


def speaks(call: ToolCallEvent) -> bool:
    """Whether the call may itself have been the answer, as a chat message or a reaction is."""
    return not path_of(call) and bool(argument(call, "message", "text", "content", "body", "emoji"))
