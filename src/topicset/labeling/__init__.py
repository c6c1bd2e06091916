"""Methods that learn topic sets from feature rows, and their calibration."""
