"""Every request goes to this process or to loopback. Only its Host header names another place."""

import socket

import pytest
from django.test import Client

from doubleread import hosts
from doubleread.management.commands import web

ELSEWHERE = "rebound.example"


@pytest.fixture
def machine(settings, tmp_path, monkeypatch, db):
    settings.ALLOWED_HOSTS, settings.LISTENS_ON = ["localhost"], "0.0.0.0"
    (tmp_path / "hosts").write_text(
        "127.0.0.1 localhost\n127.0.1.1 lab.old.example lab  # comment\n127.0.0.1 adverts.example\n"
        "192.0.2.7 labels.example\n192.0.2.8 printer.example\n"
    )
    (tmp_path / "resolv.conf").write_text("nameserver 192.0.2.1\nsearch campus.example\n")
    monkeypatch.setattr(hosts, "_HOSTS_FILE", tmp_path / "hosts")
    monkeypatch.setattr(hosts, "_RESOLVER_FILE", tmp_path / "resolv.conf")
    monkeypatch.setattr(socket, "gethostname", lambda: "lab")
    monkeypatch.setattr(hosts, "own_addresses", lambda: ["127.0.0.1", "192.0.2.7", "2001:db8::7", "fe80::1"])


def is_answered(host):
    return {200: True, 400: False}[Client().get("/sign-in/", headers={"Host": host}).status_code]


def test_on_every_interface_the_machines_own_names_and_addresses_are_answered(machine):
    own = ["LAB:8000", "lab.local", "lab.old.example", "lab.campus.example", "labels.example", "192.0.2.7:80"]
    assert all(map(is_answered, [*own, "[2001:db8::7]:8000"]))
    assert not any(map(is_answered, [ELSEWHERE, "adverts.example", "printer.example", "192.0.2.8", "comment", "a b"]))


@pytest.mark.parametrize(
    "chosen", [{"LISTENS_ON": "127.0.0.1"}, {"LISTENS_ON": ""}, {"PUBLIC_URL": "http://a.example"}]
)
def test_they_are_not_with_one_interface_another_server_or_an_address(machine, settings, chosen):
    for name, value in chosen.items():
        setattr(settings, name, value)
    assert is_answered("localhost") and not is_answered("lab") and not is_answered("192.0.2.7")


def test_the_start_names_the_addresses_that_are_listened_on(machine, settings):
    assert web._addresses("0.0.0.0", 80) == [
        "Doubleread is at http://127.0.0.1:80/",
        "It also listens on http://192.0.2.7:80/",
    ]
    assert web._addresses("::", 80) == [
        "Doubleread is at http://[::1]:80/",
        "It also listens on http://[2001:db8::7]:80/",
    ]
    settings.PUBLIC_URL, settings.TRUSTED_PROXY = "https://a.example", "*"
    assert web._addresses("0.0.0.0", 80)[1:] == ["It listens on http://0.0.0.0:80/, for a proxy."]


@pytest.mark.once
def test_a_real_server_answers_to_its_host_option_and_says_what_to_set_for_another_name(own):
    # An old way to write 127.0.0.1, and so a name that only --host allows.
    site = own("--host", "127.1")
    assert site.ask("/sign-in/", Host="127.1")[0] == 200
    status, message = site.ask("/sign-in/", Host=f"{ELSEWHERE}:8000")
    assert status == 400 and f"DOUBLEREAD_HOSTS={ELSEWHERE} " in message.decode()
    assert "127.0.0.1" in hosts.own_addresses()
