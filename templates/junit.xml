<?xml version="1.0" encoding="UTF-8"?>
{% set counts %}tests="{{ cases | length }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ seconds }}"{% endset %}
<testsuites name="syncprobe {{ command }}" {{ counts }}>
  <testsuite name="{{ subject | text }}" {{ counts }}
    {%- if started %} timestamp="{{ started | text }}"{% endif %}
    {%- if hostname %} hostname="{{ hostname | text }}"{% endif %}>
{% for name, result, seen in cases %}
{% set outcome = seen | text %}
    <testcase classname="{{ subject | text }}" name="{{ name | text }}" time="0">
{% if result == "fail" %}
      <failure type="fail" message="{{ outcome }}">{{ outcome }}</failure>
{% elif result == "cannot-judge" %}
      <error type="cannot-judge" message="{{ outcome }}">{{ outcome }}</error>
{% else %}
      <system-out>{{ outcome }}</system-out>
{% endif %}
    </testcase>
{% endfor %}
    <system-out>{{ notes | map("text") | join("\n") }}</system-out>
  </testsuite>
</testsuites>
