"""What turns an algorithm into a model: fit, steps and predict, with their input checked."""
