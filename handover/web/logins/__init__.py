"""The pages of saved logins."""
