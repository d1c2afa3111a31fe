id: bench
name: Bench
components:
  - id: echo.hrc
ingresses:
  - id: echo
    type: mcp
    componentId: echo.hrc
    properties: { description: Returns its text argument. }
