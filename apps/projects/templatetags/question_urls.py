"""Addresses that keep to the question in focus."""

from django import template

from apps.projects.access import question_url

register = template.Library()
register.simple_tag(question_url)
