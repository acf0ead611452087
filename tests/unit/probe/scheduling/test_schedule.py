import asyncio

from routekeeper.probe.scheduling import schedule
from routekeeper.probe.scheduling.schedule import Schedule


async def until(check):
    async with asyncio.timeout(20):
        while not check():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


def test_slow_jobs_leave_room_for_quick_ones(monkeypatch):
    monkeypatch.setattr(schedule, "_SLOW_AFTER", 0.2)

    async def run():
        jobs, runs, peak = Schedule(capacity=8), [], []

        def hanging():
            waits = iter([0.25, 3600])

            async def work():
                peak.append(jobs.running)
                await asyncio.sleep(next(waits))
                return 0

            return work

        async def quick():
            runs.append(1)
            return 0

        for _ in range(12):
            jobs.add(hanging())
        await until(lambda: len(peak) >= 18 and jobs.running == 6)
        jobs.add(quick)
        await until(lambda: len(runs) > 5)
        jobs.close()
        return max(peak)

    assert asyncio.run(run()) <= 8


def test_a_removed_job_stops_and_a_crashing_one_stops_no_other():
    async def run():
        jobs, runs = Schedule(capacity=1), {"kept": 0, "removed": 0}

        def counting(name):
            async def work():
                runs[name] += 1
                return 0.001

            return work

        async def crashing():
            raise ValueError

        jobs.add(crashing)
        jobs.remove(jobs.add(counting("removed")))
        jobs.add(counting("kept"))
        await until(lambda: runs["kept"] > 3)
        jobs.close()
        return runs["removed"]

    assert asyncio.run(run()) == 0
