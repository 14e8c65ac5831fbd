"""What could fake a pass: one module for each reason to hold one."""
