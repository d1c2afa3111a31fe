id: work
components:
  - id: double.hrc
ingresses:
  - { id: double, type: mcp, componentId: double.hrc }
jobDefinitions:
  double: { componentId: double.hrc }
