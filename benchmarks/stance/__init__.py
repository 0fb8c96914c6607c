"""How often counter-speech is flagged, by the plain recipe and by the guarded one."""
