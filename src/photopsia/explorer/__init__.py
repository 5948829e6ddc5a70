"""A local web app. It calls the public functions, and holds no science of its own."""

from photopsia.common.errors import check_extra, whole_number


def explore(*, port: int | None = None, browser: bool = True) -> None:
    """Serve the explorer to this computer alone, until Ctrl-C. It needs the extra `explorer`.

    Parameters
    ----------
    port : int, optional
        The port on 127.0.0.1, from 1 to 65,535. By default any free one is taken.
    browser : bool, default True
        Whether to open the page. Its address is printed either way.

    Raises
    ------
    InputError
        If the extra is missing, the port is taken, or it is called inside a notebook.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.explore(port=8765, browser=False)  # doctest: +SKIP
    """
    check_extra("explorer", "nicegui", "The explorer")
    from photopsia.explorer.server import serve

    serve(0 if port is None else whole_number("port", port, 1, 65535), browser)
