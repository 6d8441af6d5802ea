"""Ratings of written answers, by model judges and by people: from items to findings."""
