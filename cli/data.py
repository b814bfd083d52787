"""textdet data"""

import click


@click.group()
def data() -> None:
    """Check, convert and preview labels."""
