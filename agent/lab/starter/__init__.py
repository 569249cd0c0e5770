"""What a learner does with the exercise: start it, check it and hand it in."""
