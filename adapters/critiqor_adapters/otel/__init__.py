"""OpenTelemetry spans that follow the GenAI or the OpenInference conventions."""
