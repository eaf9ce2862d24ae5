"""The addresses of model services and of Triton, as an operator gives them."""

from pipesight.channel import host_of
from pipesight_services.errors import SettingsError


def checked_host(address: str) -> str:
    try:
        return host_of(address)
    except ValueError as error:
        raise SettingsError(str(error)) from error
