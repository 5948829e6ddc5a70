"""A local web app. It calls the public functions, and holds no science of its own."""

from photopsia.common.errors import check_extra, whole_number


def explore(*, port: int | None = None, browser: bool = True) -> None:
    """Serve the explorer to this computer alone, until Ctrl-C. It needs the extra `explorer`.

    Without a `port`, any free one is taken. `browser` opens the page.
    """
    check_extra("explorer", "nicegui", "The explorer")
    from photopsia.explorer.server import serve

    serve(0 if port is None else whole_number("port", port, 1, 65535), browser)
