{% extends "frame.txt" %}
{% block usage %}
Run this as a superuser, outside a transaction.
{% endblock %}
{% block line %}
ALTER SYSTEM SET {{ setting.name }} = '{{ setting.value }}';
{% endblock %}
{% block end %}
{% if advice.settings %}

SELECT pg_reload_conf();
{% endif %}
{% endblock %}
