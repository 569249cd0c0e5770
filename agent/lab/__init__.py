"""The course: its checklist, grading, the starter, and finding why a set-up fails."""
