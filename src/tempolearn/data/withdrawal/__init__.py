"""Recording withdrawals of consent, and erasing the data of those participants."""
