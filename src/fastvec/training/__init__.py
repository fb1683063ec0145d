"""What the models that learn by gradient descent share."""
