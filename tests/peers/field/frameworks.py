"""An agent in each framework, run in that framework's own environment.

Usage: frameworks.py PACKAGE URL PROMPT, with the gateway's token in `GATEWAY_TOKEN`.
"""

import asyncio
import os
import sys

HEADERS = {"Authorization": f"Bearer {os.environ['GATEWAY_TOKEN']}"}


async def openai_agents(url: str, prompt: str) -> None:
    from agents import Agent, Runner, set_tracing_disabled
    from agents.mcp import MCPServerStreamableHttp

    set_tracing_disabled(True)
    async with MCPServerStreamableHttp({"url": url, "headers": HEADERS}) as gateway:
        agent = Agent(name="field", model="stand-in", mcp_servers=[gateway])
        print((await Runner.run(agent, prompt)).final_output)


async def pydantic_ai(url: str, prompt: str) -> None:
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset

    agent = Agent("openai-responses:stand-in", toolsets=[MCPToolset(url, headers=HEADERS)])
    print((await agent.run(prompt)).output)


if __name__ == "__main__":
    agents = {"openai-agents": openai_agents, "pydantic-ai-slim": pydantic_ai}
    asyncio.run(agents[sys.argv[1]](*sys.argv[2:]))
