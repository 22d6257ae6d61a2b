"""The built-in detectors. They use only the public API in `critiqor.detector`."""
