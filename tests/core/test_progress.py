from topicset.core.progress import shared


def test_jobs_side_by_side_report_one_rising_share():
    reported = []
    first, second = shared(lambda stage, done: reported.append(done), 2)
    for job, done in (first, 0.5), (second, 0.25), (first, 0.25), (second, 1), (first, 1):
        job("Training", done)
    assert reported == [0.25, 0.375, 0.375, 0.75, 1]
