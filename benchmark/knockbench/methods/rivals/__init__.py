"""Other authors' methods, run as their own code behind thin adapters."""

PUBLIC: dict[str, str] = {}
