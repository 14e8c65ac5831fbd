"""What a rating is: how it is parsed, merged, compared and voted on."""
