"""What several detectors look for in calls, results and replies."""
