{% extends "frame.txt" %}
{% block usage %}
Run this after opening each connection, outside a transaction.
{% endblock %}
{% block line %}
PRAGMA {{ setting.name }} = {{ setting.value }};
{% endblock %}
