"""Self-contained HTML pages from Jinja templates, with escaping always on."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render_page(packages: list[str], template: str, /, **values: object) -> str:
    """Render `template`, looking for it and its includes in each package's `templates` folder."""
    loader = ChoiceLoader([PackageLoader(package) for package in packages])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template(template).render(**values)
