"""The way to a cluster's API server. Its failures come out as the domain's errors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kubernetes import client, config
from urllib3.exceptions import HTTPError, MaxRetryError
from yaml import YAMLError

from pipesight_services.errors import PipesightError, SettingsError, UnavailableError

ANSWER_SECONDS = 30.0


@contextmanager
def connected(kubeconfig: Path | None, context: str | None) -> Iterator[client.ApiClient]:
    """Without `kubeconfig`, it reads the files that kubectl would."""
    settings = client.Configuration()
    try:
        load: Any = config.load_kube_config
        load(kubeconfig and str(kubeconfig), context, settings, persist_config=False)
    except (config.ConfigException, YAMLError, TypeError, AttributeError) as error:
        source = kubeconfig or config.KUBE_CONFIG_DEFAULT_LOCATION
        raise SettingsError(f"{source} is not a usable kubeconfig: {' '.join(str(error).split())}") from error
    settings.retries = 0
    try:
        with client.ApiClient(settings) as api:
            yield api
    except client.ApiException as error:
        raise PipesightError(f"the cluster at {settings.host} refused: {_message(error)}") from error
    except HTTPError as error:
        cause = error.reason if isinstance(error, MaxRetryError) else error
        raise UnavailableError(f"cannot reach the cluster at {settings.host}: {cause}") from error


def _message(error: client.ApiException) -> str:
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(error.body or "")["message"])
    return str(error.reason)
