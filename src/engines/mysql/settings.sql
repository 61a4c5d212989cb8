{% extends "frame.txt" %}
{% block usage %}
Run this as an administrator. The server keeps the values across restarts.
{% endblock %}
{% block line %}
{% if line.needs_option_file %}
-- Only the option file can set this: {{ setting.name }} = {{ setting.value }}
{% else %}
{% if setting.loose %}
-- Not every version has this setting; name yours with --for mysql@VERSION.
-- {% endif %}
SET {{ "PERSIST_ONLY" if setting.restart else "PERSIST" }} {{ setting.name }} = {{ setting.value if setting.value[0] in "0123456789" else "'" ~ setting.value ~ "'" }};
{% endif %}
{% endblock %}
