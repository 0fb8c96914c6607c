from django.test import Client

PASSWORD, NEW = "seven green herons", "nine grey cranes"


def sign_in(name, password=PASSWORD, client=None, address="192.0.2.1", **headers):
    data = {"username": name, "password": password}
    return (client or Client()).post("/sign-in/", data, REMOTE_ADDR=address, headers=headers)


def who(client):
    """The name that the browser is signed in under, if any."""
    reply = client.get("/account/")
    return reply.context["user"].username if reply.status_code == 200 else None
