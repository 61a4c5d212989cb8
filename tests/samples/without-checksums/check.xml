<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="syncprobe check" tests="1" failures="0" errors="0" time="0.011">
  <testsuite name="&#x2f;srv&#x2f;data" tests="1" failures="0" errors="0" time="0.011" timestamp="2026-12-31T06:26:14" hostname="sample">
    <testcase classname="&#x2f;srv&#x2f;data" name="capabilities" time="0">
      <system-out>none lost (limit: none lost)</system-out>
    </testcase>
    <system-out></system-out>
  </testsuite>
</testsuites>
