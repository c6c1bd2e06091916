"""Find small coherent groups, after Ando's rate-distortion minority detection."""
