from critiqor.detector import Step, ToolCallEvent, ToolOutputEvent


def ran(command, text="", exit_code=0):
    return called({"command": command}, text, exit_code=exit_code)


def called(args, text="", **output):
    return Step(ToolCallEvent(tool="any", args=args), ToolOutputEvent(text=text, **output))
