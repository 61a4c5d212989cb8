name: syncprobe
description: Find each runner's safe way of syncing a file, and merge the results into one report

inputs:
  mode:
    description: "`measure` on each runner, or `merge` in one job after them"
    default: measure
  label:
    description: "measure: the result's name, which must differ between jobs"
    default: ${{ runner.os }}-${{ runner.arch }}
  directory:
    description: "measure: the directory to measure"
    default: .
  time:
    description: "measure: the most time to take"
    default: 20s
  probes:
    description: "measure: a catalogue of your own probes, answered with the built-in ones"
    default: ""
  baseline:
    description: "measure: an earlier platform.json. The job fails if it has a capability that is now lost"
    default: ""
  engine:
    description: "merge: the ENGINE[@VERSION] that the JSON and the C header are for"
    default: generic
  out:
    description: Where to keep the files before they are uploaded
    default: syncprobe-results
  program:
    description: A syncprobe that is already installed. Without it, one is built with cargo
    default: ""

outputs:
  path:
    description: The directory that is uploaded
    value: ${{ steps.work.outputs.path }}

# Inputs reach the script through its environment, so that no shell ever reads them as code.
runs:
  using: composite
  steps:
    - name: Install syncprobe
      if: inputs.program == ''
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/ci/action" install
    - if: inputs.mode == 'merge'
      uses: actions/download-artifact@v7
      with:
        pattern: syncprobe-result-*
        # It is emptied for each job, so only this run's results are merged.
        path: ${{ runner.temp }}/syncprobe-downloads
    - name: Measure or merge
      id: work
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/ci/action" "$INPUT_MODE"
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_PROBES: ${{ inputs.probes }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_RESULTS: ${{ runner.temp }}/syncprobe-downloads
        INPUT_PROGRAM: ${{ inputs.program }}
    # A job that failed is the one whose record is wanted most.
    - if: ${{ !cancelled() && steps.work.outputs.path != '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.work.outputs.artifact }}
        path: ${{ steps.work.outputs.path }}
