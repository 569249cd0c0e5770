"""Recognises official files by their content, and reads them."""
