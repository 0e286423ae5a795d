"""Turns the bytes of a text file, a web page, a PDF or a spreadsheet into text."""
