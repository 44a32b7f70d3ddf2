from tests.rewrite.conftest import in_empty_folder, write  # noqa: F401
