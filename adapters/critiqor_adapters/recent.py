from critiqor.recent import Recent

__all__ = ["Recent"]
