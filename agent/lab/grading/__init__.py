"""The lab's checklist, held against anyone's submission. A submission is only ever data."""
