"""Every change. One action is one transaction: the change, its audit row, and a hint after the commit."""
