import os

from monitor.ingest.child import start_child


async def test_a_child_leads_a_group_within_our_session_where_its_niceness_counts():
    async with start_child("monitor.ingest.waveforms.worker") as child:
        pid = child.process.pid
        assert (os.getpgid(pid), os.getsid(pid)) == (pid, os.getsid(0))
