{% extends "frame.txt" %}
{% block usage %}
Run this as an administrator. MariaDB forgets the values when it stops, so add the output of
--format conf to its option file too.
{% endblock %}
{% block line %}
{% if setting.restart %}
-- Only the option file can set this: {{ setting.name }} = {{ setting.value }}
{% else %}
{% if setting.loose %}
-- Not every version has this setting; name yours with --for mariadb@VERSION.
-- {% endif %}
SET GLOBAL {{ setting.name }} = {{ setting.value }};
{% endif %}
{% endblock %}
