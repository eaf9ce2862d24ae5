"""A reviewer who always edits the latest review, and a browser's requests."""

import json
from contextlib import closing

from pipesight.v1.review_edit_pb2 import Edit
from pipesight.v1.survey_pb2 import DECISION_PENDING


class Reviewer:
    def __init__(self, client, name, called="first reviewer"):
        self.client, self.name, self.called = client, name, called

    def get(self):
        return self.client.get(self.name)

    def edit(self, **action):
        return self.client.review(self.name, self.get().review.etag, Edit(**action), self.called)

    def change(self, which, **values):
        return self.edit(change={"observation": {"id": which, **values}, "fields": list(values)})

    def accept(self, which, **values):
        return self.change(which, decision="DECISION_ACCEPTED", **values)

    def reject(self, which):
        return self.change(which, decision="DECISION_REJECTED")

    def finish(self):
        """Accepts all that is left, and signs off."""
        inspection = self.get()
        for one in inspection.observations:
            if one.decision == DECISION_PENDING:
                self.accept(one.id)
        for index in set(inspection.review.gaps) - set(inspection.review.acknowledged_gaps):
            self.edit(acknowledge_gap=index)
        return self.edit(sign_off={"certificate": "U-1"})


def fetch(server, verb, path, body=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(server.connection()) as connection:
        connection.request(verb, path, body, {"content-type": "application/json", **named})
        response = connection.getresponse()
        response.content = response.read()
        return response


def sign_in(server, token):
    response = fetch(server, "POST", "/v1/session", authorization=f"Bearer {token}")
    cookie = response.headers["set-cookie"].partition(";")[0]
    return {"cookie": cookie, "x_csrf_token": json.loads(response.content)["csrf_token"]}
