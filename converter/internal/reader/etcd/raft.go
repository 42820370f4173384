package etcd

import (
	"bytes"
	"regexp"
	"slices"
)

// raft's lines start with the ID of the member that logs:
//
//	69b38ac7138de88d is starting a new election at term 4
//	69b38ac7138de88d [logterm: 4, index: 90] sent MsgVote request to 8e9e05c52164694d at term 5
//	69b38ac7138de88d received MsgVoteResp from 69b38ac7138de88d at term 5
//	raft.node: 69b38ac7138de88d lost leader 8e9e05c52164694d at term 4
//	raft.node: 69b38ac7138de88d elected leader 69b38ac7138de88d at term 5
//	raft.node: 69b38ac7138de88d changed leader from 8e9e05c52164694d to 69b38ac7138de88d at term 5
var (
	raftLine     = regexp.MustCompile(`^(?:raft\.node: )?([0-9a-f]{4,16}) (.*)`)
	raftCampaign = regexp.MustCompile(`^(?:is starting a new election|lost leader (\w+)) at term (\d+)`)
	raftAsks     = regexp.MustCompile(`^\[logterm: \d+, index: \d+\] sent Msg(?:Pre)?Vote request to `)
	raftVote     = regexp.MustCompile(`^received MsgVoteResp from (\w+)`)
	raftOutcome  = regexp.MustCompile(`^(?:elected leader|changed leader from (\w+) to) (\w+) at term (\d+)`)
)

var raftWords = []string{"raft.node: ", " is starting a new election", " [logterm: ", " received MsgVoteResp "}

// mayBeRaft is a quick test for the lines above.
func mayBeRaft(message []byte) bool {
	const longestStart = len("69b38ac7138de88d is starting a new election")
	start := message[:min(len(message), longestStart)]
	return slices.ContainsFunc(raftWords, func(words string) bool { return bytes.Contains(start, []byte(words)) })
}

// WithoutMember returns one of raft's messages without the member and the term
// that start it, so that a sign can know it by its first words:
//
//	529e1ab3f0c8d711 [term 8] received MsgTimeoutNow from d70e5c52164694d2 and starts an election
func WithoutMember(message []byte) []byte {
	const longestID = 16
	space := bytes.IndexByte(message[:min(len(message), longestID+1)], ' ')
	if space < 0 || !bytes.HasPrefix(message[space:], []byte(" [term ")) {
		return message
	}
	if _, rest, found := bytes.Cut(message, []byte("] ")); found {
		return rest
	}
	return message
}

// raft reads a step of an election.
func raft(message string) Line {
	found := raftLine.FindStringSubmatch(message)
	if found == nil {
		return Line{}
	}
	member, rest := found[1], found[2]
	if found := raftCampaign.FindStringSubmatch(rest); found != nil {
		return Line{Kind: campaign, Member: member, LostLeader: found[1], Term: leadingNumber(found[2])}
	}
	if found := raftOutcome.FindStringSubmatch(rest); found != nil {
		return Line{Kind: elected, Member: member, LostLeader: found[1], Leader: found[2], Term: leadingNumber(found[3])}
	}
	vote := raftVote.FindStringSubmatch(rest)
	switch {
	case vote != nil && vote[1] == member:
		return Line{Kind: ownVote, Member: member}
	case vote != nil || raftAsks.MatchString(rest):
		return Line{Kind: askedVote, Member: member}
	}
	return Line{}
}
