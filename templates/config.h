/* Written by `syncprobe configure` for {{ target }}.
 * Include it before any system header: the answers hold with the feature macros below. */
#ifndef SYNCPROBE_CONFIG_H
#define SYNCPROBE_CONFIG_H

{{ prelude }}
{%- for probe in probes %}

/* {{ probe.comment }} */
{% if probe.have %}
#define HAVE_{{ probe.suffix }} 1
{% else %}
/* #undef HAVE_{{ probe.suffix }} */
{% endif %}
{% if probe.declared is not none %}
#define HAVE_DECL_{{ probe.suffix }} {{ 1 if probe.declared else 0 }}
{% endif %}
{% endfor %}

{% for method in methods %}
#define SYNC_METHOD_{{ method | upper }} {{ loop.index }}
{% endfor %}

/* The method to use on this platform unless a measurement says otherwise. */
#define DEFAULT_SYNC_METHOD SYNC_METHOD_{{ default_method | upper }}
#define DEFAULT_SYNC_METHOD_NAME "{{ default_method }}"

#endif
