"""Every sentence that a recipient reads, in English and Traditional Chinese."""
# ruff: noqa: E501 (a sentence reads better unbroken)

import re
from typing import Literal

Language = Literal["en", "zh-TW"]
LANGUAGES: tuple[Language, ...] = ("en", "zh-TW")

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")

PHRASES: dict[str, tuple[str, str]] = {
    # What it is
    "event.advisory": ("Geoelectric advisory", "地電注意通報"),
    "event.probability": ("Raised earthquake probability", "地震機率升高"),
    "event.high": ("High earthquake probability", "地震機率大幅升高"),
    "event.notice": ("Station notice, not trusted", "測站通知（未獲信任）"),
    "event.health": ("Monitor needs attention", "監測系統需要處理"),
    "headline": ("{what}: {place}", "{what}：{place}"),
    "tag": ("[{tag}] {headline}", "【{tag}】{headline}"),
    "tag.Exercise": ("SIMULATED", "模擬資料"),
    "tag.Test": ("TEST", "測試"),
    "tag.update": ("Update", "更新"),
    "tag.blind": ("Cannot be assessed", "無法評估"),
    "tag.ended": ("Ended", "解除"),
    "tag.withdrawn": ("Withdrawn", "撤回"),
    "tag.approval": ("Approval needed", "待核准"),
    "tag.unapproved": ("Still not approved", "逾時未核准"),
    "tag.unacknowledged": ("Not acknowledged", "逾時未簽收"),
    "status.Exercise": (
        "This is an exercise on simulated data. Nothing in it describes the real world.",
        "本訊息為模擬資料的演練，並非真實情況。",
    ),
    "status.Test": ("This is a test message. Do not act on it.", "本訊息為測試，請勿據以採取行動。"),
    "purpose.approval": (
        "No authority has been told. An analyst must approve or reject this alert.",
        "尚未通知任何主管機關，請分析人員核准或駁回本通報。",
    ),
    "purpose.unapproved": (
        "Nobody has approved or rejected this alert in time, so no authority has been told.",
        "本通報逾時仍無人核准或駁回，因此尚未通知任何主管機關。",
    ),
    "purpose.unacknowledged": (
        "Nobody has acknowledged this alert in time. Please make sure that it has been seen.",
        "本通報逾時仍無人簽收，請確認相關人員已收到。",
    ),
    # What changed
    "change.grown": ("The area has grown.", "影響範圍擴大。"),
    "change.increased": ("The chance has risen further.", "機率進一步升高。"),
    "change.merged": ("Neighbouring alerts have become one.", "相鄰的通報已合併為一則。"),
    "change.shrunk": ("The area has become smaller.", "影響範圍縮小。"),
    "change.renewed": ("The alert is extended.", "通報期限延長。"),
    "change.reissued": ("The alert is issued again under a new status.", "本通報以新的發布狀態重新發布。"),
    "change.assessment": ("Data has returned, and the alert still holds.", "資料已恢復，本通報持續有效。"),
    "change.ended": (
        "The conditions for this alert have passed. Earthquakes remain possible at any time.",
        "發布本通報的條件已消失，但地震仍可能隨時發生。",
    ),
    "change.withdrawn": (
        "The stations behind this advisory no longer qualify to support it. This is not an all-clear.",
        "本通報所依據的測站已不符採用條件，故予撤回。這不代表風險已解除。",
    ),
    "assessed.none": (
        "The data behind this alert has stopped, so it cannot be assessed. This is not an all-clear.",
        "本通報所依據的資料已中斷，目前無法評估。這不代表風險已解除。",
    ),
    "assessed.part": (
        "Some of the data has stopped, so part of the area cannot be assessed. This is not an all-clear.",
        "部分資料已中斷，部分區域無法評估。這不代表風險已解除。",
    ),
    "health.grown": ("More has gone wrong.", "出現新的問題。"),
    "health.increased": ("The problem has become worse.", "問題惡化。"),
    "health.shrunk": ("Some of it is fixed. This remains.", "部分問題已排除，尚餘下列項目。"),
    "health.renewed": ("This is still not fixed.", "問題仍未排除。"),
    "health.ended": ("This is no longer reported as a problem.", "系統已不再回報此問題。"),
    # The facts
    "label.where": ("Where", "地點"),
    "label.until": ("Until", "有效至"),
    "label.chance": ("Chance", "機率"),
    "label.duration": ("How long", "持續時間"),
    "label.sizes": ("Magnitudes", "地震規模"),
    "label.basis": ("Based on", "依據"),
    "label.record": ("Track record", "過去表現"),
    "label.action": ("What to do", "建議作為"),
    "line": ("{label}: {text}", "{label}：{text}"),
    "comma": (", ", "、"),
    "space": (" ", ""),
    "time": (
        "{t.day} {month} {t.year}, {t:%H:%M} ({zone})",
        "{t.year}年{t.month}月{t.day}日 {t:%H:%M}（{zone}）",
    ),
    "date": ("{t.day} {month} {t.year}", "{t.year}年{t.month}月{t.day}日"),
    "where": ("{place} (about {km2} km²)", "{place}（約 {km2} 平方公里）"),
    "odds": ("about {some} in {all}", "約 {all} 分之 {some}"),
    "odds.tiny": ("less than 1 in {all}", "低於 {all} 分之 1"),
    "odds.huge": ("more than 9 in 10", "超過 10 分之 9"),
    "chance": (
        "{odds} (usually {usual}), for an earthquake of {scale} {magnitude} or more here in the {days} days from {date}.",
        "{odds}（平時{usual}）。這是{date}起 {days} 天內，此區域發生規模（{scale}）{magnitude} 以上地震的機率。",
    ),
    "chance.none": ("No current forecast can give the chance.", "目前沒有可用的預報，無法提供機率。"),
    "duration": (
        "Earlier spells like this typically went on for another {low} to {high} days (from {count} spells).",
        "過去類似的狀態通常會再持續 {low} 至 {high} 天（依 {count} 次紀錄）。",
    ),
    "duration.none": (
        "Too few earlier spells lasted this long to say how long it will go on.",
        "過去持續這麼久的案例太少，無法估計還會持續多久。",
    ),
    "sizes": (
        "Earthquakes from {scale} {magnitude} upwards are expected more often. Nearly all are small, and the "
        "advisory does not say how large one will be.",
        "預期規模（{scale}）{magnitude} 以上的地震會較頻繁。其中絕大多數是小地震，本通報無法指出地震會有多大。",
    ),
    "basis.advisory": (
        "The ground's electric field has stayed in the state that went with more earthquakes here in the past (flagged on {date}). Trusted stations that show it: {stations} ({agreeing} of the area's {voters}).",
        "地電場持續處於過去當地地震較多時的狀態（{date}判定）。呈現此狀態的受信任測站：{stations}（此區域 {voters} 站中的 {agreeing} 站）。",
    ),
    "basis.probability": (
        "Recent earthquakes, and how often more have followed such activity in the past.",
        "近期的地震活動，以及過去類似活動之後再發生地震的統計。",
    ),
    "basis.stations": (
        "The forecast also uses the ground's electric field at trusted stations: {stations}.",
        "預報也採用了受信任測站的地電場資料：{stations}。",
    ),
    "basis.trigger": (
        "The largest in the past week was {scale} {magnitude}, on {date}.",
        "過去一週最大的地震發生於{date}，規模（{scale}）{magnitude}。",
    ),
    "basis.notice": (
        "Station {stations} is in a persistent state (flagged on {date}). The station is not trusted: it has not shown "
        "that it improves forecasts. This notice goes to operators only, and no authority is told.",
        "測站 {stations} 持續處於同一狀態（{date}判定）。此測站未獲信任：尚未證明它能改善預報。"
        "本通知僅發給維運人員，不會通知主管機關。",
    ),
    "record": (
        "Since {date}, {followed} of {alerts} such alerts had an earthquake of {scale} {magnitude} or more "
        "inside them. They covered {hits} of the region's {earthquakes} such earthquakes; the usual rate would give {usual}.",
        "自{date}以來，{alerts} 次同類通報中有 {followed} 次在範圍及期限內發生規模（{scale}）{magnitude} "
        "以上地震；全區 {earthquakes} 起此規模的地震中，有 {hits} 起落在通報內（依平時的發生率約為 {usual} 起）。",
    ),
    "record.none": (
        "None yet: no earlier alert of this kind has run its course here.",
        "尚無紀錄：本系統還沒有已結束的同類通報。",
    ),
    # What to do
    "action.advisory": (
        "Consider low-cost steps, such as bringing forward building inspections, drills and checks of supplies.",
        "可考慮低成本的整備措施，例如提前辦理建物檢查、防災演練與物資盤點。",
    ),
    "action.probability": (
        "Check that response plans and duty staff are ready, and take care around damaged buildings and slopes.",
        "請確認應變計畫與值勤人力已就緒，並留意已受損的建物與邊坡。",
    ),
    "action.notice": (
        "Check the station for a technical cause, such as an electrode or work nearby.",
        "請檢查測站是否有技術性原因，例如電極異常或附近施工。",
    ),
    "action.health": (
        "The Health page, or telluria status, has the details.",
        "詳情請見 Health 頁面，或執行 telluria status。",
    ),
    "disclaimer": (
        "This is not a prediction of an earthquake, and not a call to evacuate.",
        "這不是地震預測，也不是疏散指示。",
    ),
    "link": ("Details and acknowledgement", "詳細資料與簽收"),
    "page.name": ("Your name", "姓名"),
    "page.token": ("Token", "權杖"),
    "page.acknowledge": ("Acknowledge", "簽收"),
    "page.approve": ("Approve", "核准"),
    "page.reject": ("Reject", "駁回"),
    "page.awaited": ("not approved: no authority has been told", "待核准：尚未通知主管機關"),
    "page.approved": ("approved", "已核准"),
    "page.rejected": ("rejected", "已駁回"),
    "page.acknowledged": ("acknowledged by {name}", "{name} 已簽收"),
    "page.quiet": (
        "No alert is in force. Earthquakes remain possible at any time.",
        "目前沒有生效中的通報，但地震仍可能隨時發生。",
    ),
    "map": ("Map of the area", "範圍地圖"),
    "part.station": ("stations", "測站"),
    "part.catalog": ("earthquake catalogue", "地震目錄"),
    "part.job": ("failed jobs", "工作失敗"),
    "part.forecast": ("forecasts", "預報"),
    "part.link": ("connections", "連線"),
    "part.delivery": ("undelivered alerts", "通報未送達"),
    # The weekly bulletin
    "bulletin.headline": ("Weekly bulletin, {region}: {date}", "每週地震機率公報（{region}）：{date}"),
    "bulletin.quiet": ("No alert is in force.", "目前沒有生效中的通報。"),
    "bulletin.count": ("Alerts in force: {count}.", "生效中的通報：{count} 則。"),
    "bulletin.stale": (
        "The earthquake data is not up to date, so the chance cannot be assessed. This is not an all-clear.",
        "地震資料未更新，目前無法評估機率。這不代表風險已解除。",
    ),
    "bulletin.until": ("{headline}, until {time}", "{headline}，有效至 {time}"),
    "label.force": ("In force", "生效中"),
    "label.region": ("Whole region", "全區"),
    "label.maps": ("The maps", "地圖說明"),
    "label.week": ("Past week", "過去一週"),
    "label.odds": ("Record of probability alerts", "機率通報的過去表現"),
    "label.stations": ("Stations", "測站"),
    "bulletin.maps": (
        "Left: the chance of an earthquake of {scale} {magnitude} or more within {km} km in {days} days. Right: how many "
        "times the usual rate that is. Circles are the past week's earthquakes, and outlines are alerts.",
        "左圖：{days} 天內，各地 {km} 公里範圍內發生規模（{scale}）{magnitude} 以上地震的機率。右圖：相對於平時發生率的倍數。"
        "圓圈為過去一週的地震，框線為通報範圍。",
    ),
    "bulletin.week": (
        "Earthquakes recorded from {scale} {magnitude} up: {count}. New alerts: {raised}.",
        "記錄到規模（{scale}）{magnitude} 以上的地震 {count} 起；新發布通報 {raised} 則。",
    ),
    "bulletin.stations": (
        "{reporting} of {stations} geoelectric stations send data. Trusted, having shown that they improve forecasts: "
        "{trusted}. The others have no effect on the maps or the alerts.",
        "{stations} 個地電測站中有 {reporting} 個正在傳送資料。已證明能改善預報而獲信任者 {trusted} 個，"
        "其餘測站不影響地圖與通報。",
    ),
    # The digest and the trial message
    "digest.headline": (
        "Alerts that are over, and did not reach you: {count}",
        "未送達且已結束的通報：{count} 則",
    ),
    "digest.lead": (
        "These could not be delivered while they were in force. Any that is still in force comes separately.",
        "下列通報在有效期間未能送達。仍然有效的通報會另行發送。",
    ),
    "digest.span": ("from {start} to {end}", "{start}至{end}"),
    "trial.headline": ("Telluria can reach you", "Telluria 可以聯絡到您"),
    "trial.lead": ("An operator is trying the delivery of alerts.", "維運人員正在測試通報的發送。"),
}


def one_line(text: str) -> str:
    """Users' text, with line breaks and the characters that XML forbids folded into spaces."""
    return _UNPRINTABLE.sub(" ", text).strip()


def say(language: Language, key: str, **values: object) -> str:
    cleaned = {name: one_line(v) if isinstance(v, str) else v for name, v in values.items()}
    return PHRASES[key][LANGUAGES.index(language)].format(**cleaned)
