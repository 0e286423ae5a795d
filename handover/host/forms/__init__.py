"""Finds, fills in and sends the sign-in forms of any site. `sealed/typist/typist.py` decides when."""
